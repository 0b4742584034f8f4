/** The entry point of holdfast-boot, which runs on the host and has no Kubernetes API client. */
package dev.holdfast.boot;
