"""A small file of each format, with what is awkward in it."""
# ruff: noqa: E501

import io
import zipfile

PO = r"""# A comment.
msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#. For translators.
#: a.py:1
#, python-format
msgid "Hello %(name)s, \"it\" is <b>100%%</b> done\n"
msgstr ""

msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

#, c-format
msgid "%d file in %s"
msgid_plural "%d files in %s"
msgstr[0] ""
msgstr[1] ""

#, python-brace-format
msgid ""
"Move {a} "
"to {b}"
msgstr ""

#~ msgid "Old"
#~ msgstr ""
"""
XLIFF_1 = """<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
  <file original="a" datatype="html" source-language="en" target-language="de">
    <body>
      <trans-unit id="1">
        <source>Hi <g id="1">dear <x id="2" equiv-text="{{name}}"/></g> &amp; %s, <bpt id="3">&lt;b&gt;</bpt>go<ept id="3">&lt;/b&gt;</ept></source>
      </trans-unit>
      <trans-unit id="2" translate="no"><source>locked</source></trans-unit>
      <trans-unit id="3"><source>done</source><target state="translated">fertig</target></trans-unit>
      <trans-unit id="4"><source>one. two.</source><seg-source><mrk mtype="seg" mid="1">one.</mrk> <mrk mtype="seg" mid="2">two.</mrk></seg-source></trans-unit>
    </body>
  </file>
</xliff>
"""
XLIFF_2 = """<?xml version="1.0"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
  <file id="f">
    <unit id="1"><segment><source>Hi <pc id="1">dear <ph id="2"/></pc> %s <sc id="3"/>go<ec startRef="3"/></source></segment></unit>
    <unit id="2" translate="no"><segment><source>locked</source></segment></unit>
    <unit id="3"><segment state="final"><source>done</source><target>fertig</target></segment></unit>
  </file>
</xliff>
"""
JSON = r"""{
    "z": {"hello": "Hello {name}, \"caf\u00e9\"", "count": 1.50, "list": ["one %s", null]},
    "@z": {"description": "a note"},
    "a": {"message": "{n, plural, one {# file} other {# files}}", "description": "a note"}
}
"""
HTML = """<!DOCTYPE html>
<html lang="de"><head><title>A title</title><style>p > b { color: red }</style>
<script>if (a < b) say("<p>hello</p>")</script></head>
<body>
  <p class=x>
    A <b>bold <a href="/a?b=1&amp;c=2" title='the "link"'>link</a></b>
    goes &copy; on<br>and <code>x = y</code> ends {{ name }}.
  <p translate="no">Brand name
  <ul><li>One <img src=a.png alt=dog><li><input placeholder="Your name"></ul>
  <!-- a comment --><pre>some code</pre>
</body></html>
"""
MARKDOWN = """---
title: A title
layout: post
---
# A heading #

Some *soft* and **bold `code` text**
with a [link](http://a.org/b_c "title"), a [ref], <http://c.org> and %s.

> - [ ] a task\\
>   goes on ![a dog](dog.png)

| name | a \\| b |
|------|--------|
| one  | `two`  |

```sh
echo code
```

<p align="center">Some <b>html</b></p>

[ref]: http://r.org
"""
SRT = """1
00:00:01,000 --> 00:00:02,000
<i>This sentence starts here,</i>

2
00:00:02,100 --> 00:00:04,000
<i>and it only ends</i>
in the next {name} cue.

3
00:00:09,000 --> 00:00:10,000
{\\an8}- Who?
- Me.
"""
VTT = """WEBVTT

NOTE a comment

intro
00:01.000 --> 00:02.000 align:start
<v Ann>Fish &amp; chips are

00:02.000 --> 00:03.000
<b>good</b> for %s.
"""
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def docx(more=""):
    page = f"{field('begin')}<w:r><w:instrText>PAGE</w:instrText></w:r>{field('separate')}{run('7')}{field('end')}"
    link = f'<w:hyperlink w:anchor="a">{run("six", "<w:i/>")}</w:hyperlink>'
    body = f"""<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{run("o")}<w:proofErr/>{run("ne ")}{run("two", "<w:b/>")}{run(" %s ")}{link}</w:p>
<w:tbl><w:tr><w:tc><w:p>{run("a cell")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p></w:tc></w:tr></w:tbl>"""
    parts = {
        "word/document.xml": f"<w:document {W}><w:body>{body}{more}</w:body></w:document>",
        "word/header1.xml": f"<w:hdr {W}><w:p>{run('page ')}{page}</w:p></w:hdr>",
        "word/footnotes.xml": f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("a note")}</w:p></w:footnote></w:footnotes>',
        "word/media/a.png": "a picture",
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


TEXTS = {"a.po": PO, "1.xlf": XLIFF_1, "2.xlf": XLIFF_2, "a.json": JSON, "a.html": HTML}
TEXTS |= {"a.md": MARKDOWN, "a.srt": SRT, "a.vtt": VTT}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {"a.docx": docx()}
