import * as wasm from "./generated/simd/twinlens.js";
import { serve } from "./worker.js";

serve(wasm);
