  # An old file that no node chooses: indented as a whole, with pooltype keys and no nodeSelector.
  resourceBaseName: "cpu.example.com"
  pools:
    radio:
      pooltype: "exclusive"
      cpus : "6,7"
    sharedweb:
      pooltype: "shared"
      cpus : "3"
