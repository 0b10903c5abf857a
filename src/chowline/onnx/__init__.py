"""A model, with its encoding, as an ONNX graph."""
