"""Translate over gRPC: python deploy/grpc_client.py localhost:8500 en_de "Hello!"

It needs `pip install tensorflow-serving-api`.
"""

import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


def translate(address: str, model: str, texts: list[str]) -> list[str]:
    request = predict_pb2.PredictRequest()
    request.model_spec.name = model
    request.inputs["text"].CopyFrom(tf.make_tensor_proto(texts, tf.string))
    with grpc.insecure_channel(address) as channel:
        service = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        response = service.Predict(request, timeout=30)
    return [text.decode() for text in response.outputs["translation"].string_val]


if __name__ == "__main__":
    print(*translate(sys.argv[1], sys.argv[2], sys.argv[3:]), sep="\n")
