"""The words of the generated corpus. Each has one translation, in both directions."""

from typing import NamedTuple

MASCULINE, FEMININE, NEUTER, PLURAL = range(4)  # The columns of a German table of endings.


class Noun(NamedTuple):
    english: str
    english_plural: str
    german: str
    german_plural: str
    gender: int


class Verb(NamedTuple):
    english: tuple[str, str, str]  # Infinitive, third person singular, participle.
    german: tuple[str, str, str]
    objects: tuple[Noun, ...]
    object_case: str = "accusative"


PEOPLE = (
    Noun("man", "men", "Mann", "Männer", MASCULINE),
    Noun("teacher", "teachers", "Lehrer", "Lehrer", MASCULINE),
    Noun("doctor", "doctors", "Arzt", "Ärzte", MASCULINE),
    Noun("king", "kings", "König", "Könige", MASCULINE),
    Noun("woman", "women", "Frau", "Frauen", FEMININE),
    Noun("sister", "sisters", "Schwester", "Schwestern", FEMININE),
    Noun("aunt", "aunts", "Tante", "Tanten", FEMININE),
    Noun("child", "children", "Kind", "Kinder", NEUTER),
    Noun("girl", "girls", "Mädchen", "Mädchen", NEUTER),
)
ANIMALS = (
    Noun("dog", "dogs", "Hund", "Hunde", MASCULINE),
    Noun("bird", "birds", "Vogel", "Vögel", MASCULINE),
    Noun("cat", "cats", "Katze", "Katzen", FEMININE),
    Noun("cow", "cows", "Kuh", "Kühe", FEMININE),
    Noun("horse", "horses", "Pferd", "Pferde", NEUTER),
)
THINGS = (
    Noun("apple", "apples", "Apfel", "Äpfel", MASCULINE),
    Noun("ball", "balls", "Ball", "Bälle", MASCULINE),
    Noun("table", "tables", "Tisch", "Tische", MASCULINE),
    Noun("flower", "flowers", "Blume", "Blumen", FEMININE),
    Noun("lamp", "lamps", "Lampe", "Lampen", FEMININE),
    Noun("bag", "bags", "Tasche", "Taschen", FEMININE),
    Noun("book", "books", "Buch", "Bücher", NEUTER),
    Noun("bicycle", "bicycles", "Fahrrad", "Fahrräder", NEUTER),
    Noun("picture", "pictures", "Bild", "Bilder", NEUTER),
)
EVERYTHING = PEOPLE + ANIMALS + THINGS

VERBS = (
    Verb(("see", "sees", "seen"), ("sehen", "sieht", "gesehen"), EVERYTHING),
    Verb(("find", "finds", "found"), ("finden", "findet", "gefunden"), EVERYTHING),
    Verb(("paint", "paints", "painted"), ("malen", "malt", "gemalt"), EVERYTHING),
    Verb(("buy", "buys", "bought"), ("kaufen", "kauft", "gekauft"), ANIMALS + THINGS),
    Verb(("sell", "sells", "sold"), ("verkaufen", "verkauft", "verkauft"), ANIMALS + THINGS),
    Verb(("carry", "carries", "carried"), ("tragen", "trägt", "getragen"), THINGS),
    Verb(("feed", "feeds", "fed"), ("füttern", "füttert", "gefüttert"), ANIMALS),
    Verb(("visit", "visits", "visited"), ("besuchen", "besucht", "besucht"), PEOPLE),
    Verb(("help", "helps", "helped"), ("helfen", "hilft", "geholfen"), PEOPLE + ANIMALS, "dative"),
    Verb(("thank", "thanks", "thanked"), ("danken", "dankt", "gedankt"), PEOPLE, "dative"),
)

# English singular and plural, then German singular and plural.
AUXILIARIES = {
    "perfect": ("has", "have", "hat", "haben"),
    "future": ("will", "will", "wird", "werden"),
    "can": ("can", "can", "kann", "können"),
    "must": ("must", "must", "muss", "müssen"),
}
ADJECTIVES = {
    "small": "klein",
    "big": "groß",
    "old": "alt",
    "new": "neu",
    "good": "gut",
    "beautiful": "schön",
    "famous": "berühmt",
    "strange": "seltsam",
}
PLACES = {
    "in the garden": "im Garten",
    "in the city": "in der Stadt",
    "in the village": "im Dorf",
    "at the market": "auf dem Markt",
    "behind the house": "hinter dem Haus",
}
OPENING_ADVERBS = {"maybe": "vielleicht", "of course": "natürlich", "luckily": "zum Glück"}
OPENING_CLAUSES = {"I know": "ich weiß", "we hope": "wir hoffen", "he says": "er sagt"}

UNITS = {
    "one": "ein",
    "two": "zwei",
    "three": "drei",
    "four": "vier",
    "five": "fünf",
    "six": "sechs",
    "seven": "sieben",
    "eight": "acht",
    "nine": "neun",
}
TENS = {"twenty": "zwanzig", "thirty": "dreißig", "forty": "vierzig"}
# Without "one", which German does not tell from "a".
SIMPLE_NUMBERS = {
    **{english: german for english, german in UNITS.items() if english != "one"},
    "ten": "zehn",
    "eleven": "elf",
    "twelve": "zwölf",
    **TENS,
}
COMPOUND_NUMBERS = {
    f"{tens}-{unit}": f"{UNITS[unit]}und{TENS[tens]}" for tens in TENS for unit in UNITS
}
NUMBERS = SIMPLE_NUMBERS | COMPOUND_NUMBERS
