// Package pvs does interest management: it decides which entities each client receives (the potentially visible set).
//
// An [Index] sorts a world's entities into chunks, in two or three dimensions, and a [View] holds the entities that one
// session may see. A view sees an entity if the entity is in range and no restriction hides it.
//
// These are the restrictions. Each also applies to the entity's descendants:
//
//   - [Visibility.ServerOnly];
//   - [Visibility.Layers] that the view lacks;
//   - a [Visibility.Private] entity, or the inside of a [Visibility.Container], to which the view has no access;
//   - [View.Hide], for one view; see also [Index.BeforeSend] and [Index.BeforeSees].
//
// An entity is in range if:
//
//   - its chunk touches the box around one of the view's viewers;
//   - it, an ancestor or a descendant has an override, for this view or for all views;
//   - it has no position, because its root has no [ecs.Transform] or [ecs.Transform3];
//   - [View.SeeAll] or [Config.Disabled] is on.
//
// A view that sees an entity sees all its ancestors.
//
// Chunks belong to a frame: a grid, a map or the default space. An entity directly in a frame belongs to the chunk at
// its local position, and so do its descendants. Moving a grid changes no entity's chunk. A map is seen by the viewers
// on it, and a grid by those whose box touches the chunks that it spans.
//
// [Index.InBox], [Index.InRadius], [Index.InBox3] and [Index.InSphere] are spatial queries for game code, on the server
// and on the client. [Visibility.Weight] and [Visibility.Interval] set an entity's priority and update rate.
//
// Everything here belongs to the tick's goroutine, unless it says otherwise.
package pvs
