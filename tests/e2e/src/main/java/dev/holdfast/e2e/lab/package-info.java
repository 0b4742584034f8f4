/**
 * Starts a node with a real kubelet, deploys Holdfast on it, injects faults and reads the results.
 */
package dev.holdfast.e2e.lab;
