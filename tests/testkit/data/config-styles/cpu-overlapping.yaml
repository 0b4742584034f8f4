# Unquoted lists, and CPU 10 is in two pools.
resourceBaseName: "cpu.example.com"
nodeSelector:
  host: edge_1
pools:
  exclusive_radio:
    cpus: 2-5,10-11,18
  shared_web:
    cpus: 6-10,13,19
  default:
    cpus: 0-1
