/** Makes the kubelet admit its pods only after it has had time to read the lists. */
package dev.holdfast.boot.delay;
