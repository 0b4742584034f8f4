/**
 * The entry point of holdfast-boot, which runs on the host and has no Kubernetes API client.
 *
 * <p>These rules follow from what the kubelet does:
 *
 * <ul>
 *   <li>It asks for PreStartContainer and refuses it. That fails only one start of a container,
 *       where a failed admission is final.
 *   <li>It answers Allocate from stored answers, because that call blocks the loop that must start
 *       the plugin's pod.
 *   <li>It sends each list whole, however long. A kubelet that had only part of it would fail the
 *       other pods.
 *   <li>It makes a decoy registration before it ends its stream, and the plugin is then registered
 *       again. When it gives up it makes no decoy, so that the count falls to 0.
 *   <li>It lists nothing unless it has written its report, because that tells the plugin to check
 *       the kept answers.
 * </ul>
 */
package dev.holdfast.boot;
