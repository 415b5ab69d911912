#nullable enable
using Kagami.Engine;
using UnityEngine;

namespace Kagami.Unity
{
    internal sealed class GameObjectSpawner : ViewSpawner<GameObject, GameObject>
    {
        public GameObjectSpawner(NetworkClient client) : base(client) { }

        protected override GameObject Instantiate(GameObject prefab, NetworkIdentity identity) =>
            Object.Instantiate(prefab, identity.Interpolated.Position.ToUnity(), identity.Interpolated.Rotation.ToUnity());

        protected override INetworkBehaviour[] BehavioursOf(GameObject view) => view.GetComponentsInChildren<INetworkBehaviour>(true);

        // Unity's own operator, by which a destroyed object equals null.
        protected override bool Exists(object engineObject) => (Object)engineObject != null;

        protected override void Destroy(GameObject view) => Object.Destroy(view);
    }
}
