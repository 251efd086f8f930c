// Package natscluster joins lobby nodes into one lobby, over NATS.
//
// The games are in a JetStream key-value bucket, which every node watches. A
// punch request goes to the subject of the node that its host talks to. Records
// are also published on a plain subject: when a NATS server dies, the bucket takes
// no writes until it has a new leader, which can take longer than a game stays listed.
//
// A Cluster runs on goroutines of its own, and its methods are safe from any.
package natscluster
