nodeSelector:
  role: edge
resourceBaseName: "cpu.example.com"
pools:
  sharedweb:
    cpus : "3"
  exclusive-edge1:
    cpus : "6,7"
  exclusive-edge2:
    cpus : "8,9"
