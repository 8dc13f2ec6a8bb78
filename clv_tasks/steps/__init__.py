"""One function per DAG task: read the run folder, call the layers below, write."""
