workloads:
 - base 2 x n1-standard-2
 - 30 x n1-standard-8
