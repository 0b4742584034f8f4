/**
 * Starts a node with a real kubelet, deploys Holdfast on it, injects faults and reads the results.
 *
 * <p>May use the test kit and the common module.
 */
package dev.holdfast.e2e.lab;
