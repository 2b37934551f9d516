"""Adapters for agent frameworks, and the set-up of agent clients.

`langchain` and `llamaindex` each hold a retriever, and import their framework. `clients` says
where each client keeps its settings, and `install` changes them.
"""
