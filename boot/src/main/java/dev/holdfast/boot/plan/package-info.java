/**
 * Works out from the kubelet's checkpoint and the stored pools what to list and to answer.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.boot.plan;
