/** The files that holdfast-boot and the pod write for each other. */
package dev.holdfast.common.boot;
