import * as aiSdk from "./ai-sdk.js";
import * as langchain from "./langchain.js";
import { instructor, pydanticAi } from "./python.js";

export const PEERS = {
  "AI SDK": aiSdk,
  LangChain: langchain,
  "pydantic-ai": pydanticAi,
  instructor,
};
