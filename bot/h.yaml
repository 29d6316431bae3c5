workloads:
 - name: a
   machines:
   - {count: 2, type: n1-standard-8, together: x}
 - {name: b, together: x, count: 3, type: n1-standard-8}
