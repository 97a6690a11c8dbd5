"""Run by test_tf_serving.py with tensorflow-serving-api: proto_checks.py DEPLOY EXPORT"""

import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import tensorflow as tf
import tensorflow_text  # noqa: F401  It registers the tokeniser's ops.
import yaml
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
    wrappers_pb2,
)
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config import model_server_config_pb2

deploy, export = map(Path, sys.argv[1:])
signatures = tf.saved_model.load(str(export)).signatures


def batching_parameters():
    """The package lacks this message. These are its first fields in session_bundle_config.proto."""
    file = descriptor_pb2.FileDescriptorProto(name="b", dependency=[wrappers_pb2.DESCRIPTOR.name])
    message = file.message_type.add(name="BatchingParameters")
    names = ("max_batch_size", "batch_timeout_micros", "max_enqueued_batches", "num_batch_threads")
    for number, name in enumerate(names, 1):
        message.field.add(name=name, number=number, type_name=".google.protobuf.Int64Value")
    pool = descriptor_pool.Default()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(message.name))()


def mounted(path):
    """The file here that the container sees at `path`."""
    mounts = (volume.split(":") for volume in service["volumes"])
    here, there = next(mount[:2] for mount in mounts if path.startswith(mount[1]))
    return deploy / here / Path(path).relative_to(there)


service = yaml.safe_load((deploy / "compose.yaml").read_text())["services"]["translator"]
flags = dict(flag.split("=") for flag in service["command"])
models = model_server_config_pb2.ModelServerConfig()
text_format.Parse(mounted(flags["--model_config_file"]).read_text(), models)
(model,) = models.model_config_list.config
assert mounted(model.base_path).samefile(export.parent)
batching = mounted(flags["--batching_parameters_file"]).read_text()
assert text_format.Parse(batching, batching_parameters()).max_batch_size.value > 1

records = tf.data.TFRecordDataset(str(export / "assets.extra" / "tf_serving_warmup_requests"))
logs = map(prediction_log_pb2.PredictionLog.FromString, records.as_numpy_iterator())
assert {log.predict_log.request.model_spec.signature_name for log in logs} == set(signatures)


class StandIn(prediction_service_pb2_grpc.PredictionServiceServicer):
    def Predict(self, request, context):
        assert request.model_spec.name == model.name
        outputs = signatures["serving_default"](
            tf.constant(tf.make_ndarray(request.inputs["text"]))
        )
        protos = {name: tf.make_tensor_proto(value.numpy()) for name, value in outputs.items()}
        return predict_pb2.PredictResponse(outputs=protos)


server = grpc.server(ThreadPoolExecutor(1))
prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(StandIn(), server)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
sys.argv[1:] = [f"127.0.0.1:{port}", model.name, "I am tired."]
runpy.run_path(str(deploy / "grpc_client.py"), run_name="__main__")
server.stop(None)
