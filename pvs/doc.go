// Package pvs decides who may see what: the potentially visible set.
//
// An [Index] files a world's entities in chunks, in two dimensions or three, and
// a [View] is one session's window on it. A view sees an entity when nothing
// forbids it and something brings it in range.
//
// These forbid, and each passes down to an entity's descendants:
//
//   - [Visibility.ServerOnly];
//   - [Visibility.Layers] that the view lacks;
//   - a [Visibility.Private] entity, or the inside of a [Visibility.Container],
//     to which the view has no access;
//   - [View.Hide], for one view.
//
// These bring an entity in range:
//
//   - its chunk touches the box around one of the view's viewers;
//   - an override, for this view or for everyone, on the entity, on an ancestor
//     or on a descendant;
//   - it has no place: its root has no [ecs.Transform] or [ecs.Transform3];
//   - [View.SeeAll] or [Config.Disabled].
//
// So a view that sees an entity sees all its ancestors.
//
// Chunks belong to a frame: a grid, a map or the default space. An entity
// directly in a frame is filed by its local position, and its descendants
// follow it. Moving a grid refiles nothing. A map is seen by the viewers on it,
// and a grid by those whose box touches the chunks that it spans.
//
// [Index.InBox], [Index.InRadius], [Index.InBox3] and [Index.InSphere] answer game code, on the
// server and on the client. Everything here belongs to the tick's goroutine, unless it says otherwise.
package pvs
