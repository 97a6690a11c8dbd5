# TF Serving over ../saved_models: `docker compose -f deploy/compose.yaml up`. See docs/serving.md.
services:
  translator:
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/config/models.config
      - --model_config_file_poll_wait_seconds=10
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    ports:
      # The server has no login, so only this machine reaches it.
      - "127.0.0.1:8500:8500"  # gRPC
      - "127.0.0.1:8501:8501"  # REST
    volumes:
      - ../saved_models:/models:ro
      - .:/config:ro
    restart: unless-stopped
