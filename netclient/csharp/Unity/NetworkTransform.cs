#nullable enable
using Kagami.Engine;
using UnityEngine;

namespace Kagami.Unity
{
    /// <summary>
    /// Moves the transform to where its object is drawn, by interpolation or prediction. If the client owns the
    /// object and its type lets the owner move it, the game moves the transform, and this sends the move.
    /// </summary>
    [DefaultExecutionOrder(NetworkManager.ExecutionOrder + 1), DisallowMultipleComponent]
    public sealed class NetworkTransform : NetworkBehaviour<NetworkIdentity>
    {
        private TransformSync? sync;

        public override void OnStartClient()
        {
            sync = new TransformSync(NetIdentity, Axes.Unity);
            Update();
        }

        private void Update()
        {
            Report(); // what physics has done since the last frame
            if (sync != null && sync.TryFollow(out Vec3 position, out Quat rotation))
            {
                transform.SetPositionAndRotation(position.ToUnity(), rotation.ToUnity());
            }
        }

        private void LateUpdate() => Report();

        private void Report()
        {
            if (sync != null && sync.Reports)
            {
                sync.Report(transform.position.ToKagami(), transform.rotation.ToKagami());
            }
        }
    }
}
