/**
 * The paths, socket names and locks by which Holdfast's processes and releases find each other on a
 * node.
 *
 * <p>May use {@code files}, {@code process}, {@code rpc} and {@code text}.
 */
package dev.holdfast.common.node;
