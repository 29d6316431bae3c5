workloads:
 - 20 x n1-standard-8 or 30 x n1-standard-8
