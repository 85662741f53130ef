"""Guardrails for LLM traffic: the engine, and everything that serves it."""
