# No default pool.
resourceBaseName: "cpu.example.com"
nodeSelector:
  host: edge_1
pools:
  exclusive_radio:
    cpus: 6-9
  shared_web:
    cpus: 0-5
