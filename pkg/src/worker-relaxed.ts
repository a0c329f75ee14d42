import * as wasm from "./generated/relaxed/twinlens.js";
import { serve } from "./worker.js";

serve(wasm);
