// Package ecs holds a game's state as entities and components, and runs its
// systems.
//
// # By task
//
//   - Entities: [World.Spawn], [World.Delete], [World.QueueDelete], [World.Alive].
//   - Components: [StoreOf], then [Store.Set], [Store.Get], [Store.Mut] and [Store.Remove].
//   - Queries: [NewQuery1] to [NewQuery4], narrowed by a [Filter].
//   - Changes: [Store.Changed], [Store.Drain], [ChangedSince].
//   - Logic: [World.AddSystem], [World.StartTimer], [Singleton], [Paused].
//   - Hierarchy: [World.SetParent], [World.Children], [World.WorldTransform], [Map], [Grid].
//   - Three dimensions: [Transform3], [Vec3], [Quat], [AxisAngle], [World.WorldTransform3].
//   - Prototypes: [NewPrototype], [Provide], [World.SpawnFrom], [Prototype.Redefine], [World.RefreshPrototypes].
//   - Tools and loaders: [Register], [ComponentType], [World.Observe].
//
// # Rules
//
// An [Entity] may be kept for ever: a stale or made-up one is safe to pass
// anywhere, and is simply not alive.
//
// Spawning, deleting, adding and removing take effect at once, and are legal
// inside any loop or hook. A component pointer stays valid until
// [World.EndTick], and must not be kept beyond it.
//
// The same calls in the same order give the same handles and the same order of
// iteration.
//
// A world belongs to one goroutine at a time. Many may read it while none writes.
package ecs
