"""Writes a SmolLM2 model as ONNX with per-channel dynamic int8, onnxruntime-web's fastest form.

Usage: to_onnx.py MODEL_FOLDER OUTPUT.onnx

The graph does what a PyTorch export does (opset 17, eager attention, no KV cache, all logits), less
the work that an export repeats on each run: the mask and the rotary tables are constants, and keys
and values are not copied for each head. It maps `ids` [T] to `logits` [T, vocabulary].
"""

import json
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import safetensors
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

MAX_TOKENS = 512

Floats = NDArray[np.float32]


class Graph:
    """Collects nodes and constants. A value is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def floats(self, values: NDArray[Any] | float) -> str:
        return self.constant(np.asarray(values, np.float32))

    def ints(self, *values: int) -> str:
        return self.constant(np.asarray(values, np.int64))


class Llama:
    """The forward pass, in the order of the maths."""

    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_text())
        self.weights: dict[str, Floats] = {
            name: np.frombuffer(tensor["data"], ml_dtypes.bfloat16)
            .astype(np.float32)
            .reshape(tensor["shape"])
            for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes())
        }
        self.n_heads: int = self.config["num_attention_heads"]
        self.n_kv_heads: int = self.config["num_key_value_heads"]
        self.head_size: int = self.config["hidden_size"] // self.n_heads
        g = self.graph = Graph()

        n_tokens = g.op("Shape", "ids")
        frequencies = self.config["rope_theta"] ** -(np.arange(0, self.head_size, 2) / self.head_size)
        angles = np.outer(np.arange(MAX_TOKENS), frequencies)
        cos, sin = np.cos(angles), np.sin(angles)
        self.cos = g.op("Slice", g.floats(np.hstack([cos, cos])), g.ints(0), n_tokens)
        self.signed_sin = g.op("Slice", g.floats(np.hstack([-sin, sin])), g.ints(0), n_tokens)
        mask = np.triu(np.full((MAX_TOKENS, MAX_TOKENS), np.finfo(np.float32).min), 1)
        self.mask = g.op("Slice", g.floats(mask), g.ints(0, 0), g.op("Concat", n_tokens, n_tokens, axis=0))

    def model(self) -> onnx.ModelProto:
        g = self.graph
        x = g.op("Gather", g.floats(self.weights["model.embed_tokens.weight"]), "ids")
        for index in range(self.config["num_hidden_layers"]):
            layer = f"model.layers.{index}"
            x = g.op(
                "Add", x, self.attention(self.rms_norm(x, f"{layer}.input_layernorm"), f"{layer}.self_attn")
            )
            x = g.op(
                "Add", x, self.mlp(self.rms_norm(x, f"{layer}.post_attention_layernorm"), f"{layer}.mlp")
            )
        self.linear(self.rms_norm(x, "model.norm"), "model.embed_tokens")
        g.nodes[-1].output[0] = "logits"

        ids = helper.make_tensor_value_info("ids", TensorProto.INT64, ["T"])
        logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["T", self.config["vocab_size"]])
        graph = helper.make_graph(g.nodes, "smollm2", [ids], [logits], g.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def linear(self, x: str, name: str) -> str:
        return self.graph.op("MatMul", x, self.graph.floats(self.weights[f"{name}.weight"].T))

    def rms_norm(self, x: str, name: str) -> str:
        """In the form that onnxruntime fuses into one operator."""
        g = self.graph
        mean_square = g.op("ReduceMean", g.op("Pow", x, g.floats(2)), axes=[-1])
        rms = g.op("Sqrt", g.op("Add", mean_square, g.floats(self.config["rms_norm_eps"])))
        return g.op("Mul", g.op("Div", x, rms), g.floats(self.weights[f"{name}.weight"]))

    def heads(self, x: str, per_kv_head: int) -> str:
        """[T, width] to [KV head, head within it, T, head size]."""
        g = self.graph
        split = g.op("Reshape", x, g.ints(-1, self.n_kv_heads, per_kv_head, self.head_size))
        return g.op("Transpose", split, perm=[1, 2, 0, 3])

    def rotate(self, x: str) -> str:
        g, half = self.graph, self.head_size // 2
        low = g.op("Slice", x, g.ints(0), g.ints(half), g.ints(-1))
        high = g.op("Slice", x, g.ints(half), g.ints(self.head_size), g.ints(-1))
        swapped = g.op("Concat", high, low, axis=-1)
        return g.op("Add", g.op("Mul", x, self.cos), g.op("Mul", swapped, self.signed_sin))

    def attention(self, x: str, name: str) -> str:
        g = self.graph
        q = self.rotate(self.heads(self.linear(x, f"{name}.q_proj"), self.n_heads // self.n_kv_heads))
        k = self.rotate(self.heads(self.linear(x, f"{name}.k_proj"), 1))
        v = self.heads(self.linear(x, f"{name}.v_proj"), 1)
        scores = g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2]))
        scores = g.op("Add", g.op("Mul", scores, g.floats(self.head_size**-0.5)), self.mask)
        mixed = g.op("Transpose", g.op("MatMul", g.op("Softmax", scores, axis=-1), v), perm=[2, 0, 1, 3])
        return self.linear(g.op("Reshape", mixed, g.ints(-1, self.config["hidden_size"])), f"{name}.o_proj")

    def mlp(self, x: str, name: str) -> str:
        g = self.graph
        gate = self.linear(x, f"{name}.gate_proj")
        silu = g.op("Mul", gate, g.op("Sigmoid", gate))
        return self.linear(g.op("Mul", silu, self.linear(x, f"{name}.up_proj")), f"{name}.down_proj")


def main(folder: Path, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    model = Llama(folder).model()
    quantize_dynamic(
        model, output, op_types_to_quantize=["MatMul"], per_channel=True, weight_type=QuantType.QInt8
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
