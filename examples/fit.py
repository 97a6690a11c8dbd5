"""From parallel text through Keras's `fit` to BLEU and a SavedModel, in a minute or two."""

import keras

import t2t_keras as t2t

keras.utils.set_random_seed(1)

# A generated English-German corpus. For your own, give train_data="train.en,train.de".
data = t2t.DataConfig(dataset="builtin", vocab_size=1000)
vocabulary = t2t.make_vocabulary(data)
train = t2t.make_dataset(data, vocabulary, batch_tokens=1000)
dev = t2t.make_dataset(data, vocabulary, "dev")

stack = t2t.StackConfig(
    vocab_size=vocabulary.size, num_layers=1, d_model=64, d_ff=256, num_heads=4, norm="pre"
)
model = t2t.Transformer(t2t.TransformerConfig(encoder=stack, decoder=stack))

schedule = t2t.PaperSchedule.for_model(d_model=64, warmup_steps=150)
optimizer = keras.optimizers.Adam(schedule, beta_1=0.9, beta_2=0.98, epsilon=1e-9)
model.compile(optimizer, t2t.SmoothedCrossEntropy(0.1))
model.fit(train, validation_data=dev, epochs=2, shuffle=False)  # The dataset shuffles itself.

translator = t2t.Translator.from_model(model, vocabulary, source_lang="en", target_lang="de")
print(translator.translate(["The child sees the dog."]))

scores = t2t.evaluate(translator, t2t.load_pairs(data, "test"))
print(f"Test BLEU {scores['bleu']:.2f}, chrF {scores['chrf']:.2f}")
print("Exported to", t2t.export_saved_model(translator, "saved_models/fit"))
