message: Hello
# Adds a Job, which never completes in a cluster with no nodes.
job: false
