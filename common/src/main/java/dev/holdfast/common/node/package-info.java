/**
 * The paths, socket names and locks by which Holdfast's processes and installations find each other
 * on a node.
 */
package dev.holdfast.common.node;
