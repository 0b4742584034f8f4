# Unquoted ranges, underscores in names, and no line end after the last line.
resourceBaseName: "cpu.example.com"
nodeSelector:
  host: edge_1
pools:
  exclusive_radio:
    hyperThreadingPolicy: multiThreaded
    cpus: 24-37
  shared_web:
    cpus: 4-23
  default:
    cpus: 0-3