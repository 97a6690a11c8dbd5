from t2t_keras.cli.main import main

main("sync")
