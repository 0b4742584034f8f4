/**
 * Fakes of the kubelet, the API server and the host, and access to the sample data in testkit/data.
 *
 * <p>May use the common module, and neither program.
 */
package dev.holdfast.testkit;
