workloads:
 - {name: a, type: n1-standard-8}
