#nullable enable
using Godot;
using Kagami;
using Kagami.Engine;

namespace KagamiGodot
{
    /// <summary>
    /// Moves its parent, the root of a spawned scene, to where the object is drawn by interpolation or prediction. If the
    /// client owns the object and its type lets the owner move it, the game moves the root, and this sends the move.
    /// </summary>
    public abstract partial class NetworkTransform : Node, INetworkBehaviour
    {
        private TransformSync? sync;

        public void OnSpawn(NetworkIdentity identity)
        {
            ProcessPriority = NetworkManager.Priority + 1;
            sync = new TransformSync(identity, CreateAxes());
            _Process(0);
        }

        public void OnAuthority(bool owned) { }

        public void OnLocalPlayer(bool isLocalPlayer) { }

        public void OnDespawn(Departure why) => sync = null;

        public override void _Process(double delta)
        {
            if (sync == null)
            {
                return;
            }
            if (sync.Reports)
            {
                var (movedTo, turnedTo) = ReadPose();
                sync.Report(movedTo, turnedTo);
            }
            if (sync.TryFollow(out Vec3 position, out Quat rotation))
            {
                WritePose(position, rotation);
            }
        }

        protected abstract Axes CreateAxes();

        // The manager has no transform, so the pose of a scene's root is its pose in the world.
        protected abstract (Vec3 Position, Quat Rotation) ReadPose();

        protected abstract void WritePose(Vec3 position, Quat rotation);
    }
}
