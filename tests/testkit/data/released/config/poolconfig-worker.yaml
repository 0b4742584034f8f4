nodeSelector:
  role: worker
pools:
  exclusive-single:
    cpus: "4-5"
  exclusive-multi:
    cpus: "6"
    hyperThreadingPolicy: multiThreaded
  shared-pool:
    cpus: "1,3"
  default:
    cpus: "0"
