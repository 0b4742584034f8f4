apiVersion: v2
name: holdfast
description: A device plugin for RDMA, SR-IOV, CPU pools and generic devices whose resources never silently drop to 0
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.23.0-0"
