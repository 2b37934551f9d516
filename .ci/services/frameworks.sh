# LangChain, LlamaIndex, pydantic-ai and the OpenAI Agents SDK, for the examples in the docs.
.venv/bin/python -m pip install --quiet --editable ".[dev,frameworks]"
