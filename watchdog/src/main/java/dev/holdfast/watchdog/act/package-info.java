/**
 * Carries out repairs within the restart budget, and holds a rollout back until the new pod serves.
 *
 * <p>A rollout can still lose the old pod in three ways. The DaemonSet controller deletes an old
 * pod that is itself not Ready. A kubelet can restart during the hook, on a node so slow that the
 * watchdog cannot exit in time. And without the pod-resources socket, a new pod that starts while
 * the old plugin is down takes itself for the only one.
 */
package dev.holdfast.watchdog.act;
