/**
 * Fakes of the kubelet, the API server and the host, and access to the sample data in
 * tests/testkit/data.
 */
package dev.holdfast.testkit;
