nodeSelector:
  role: storage
resourceBaseName: "cpu.example.com"
pools:
  sharedweb:
    cpus : "3"
  exclusive-storage1:
    cpus : "12,13"
  exclusive-storage2:
    cpus : "8,9"
