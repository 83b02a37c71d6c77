"""Model files: plain, versioned data.

``model_file`` saves and loads them. ``classes`` and ``risk_models`` lay out each kind, the second
with its ``pipeline_steps``, and ``format_1`` migrates the first release's prediction models.
"""
