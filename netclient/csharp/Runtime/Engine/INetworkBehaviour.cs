#nullable enable
namespace Kagami.Engine
{
    /// <summary>A component or a node of a view, which hears of its network object's life.</summary>
    public interface INetworkBehaviour
    {
        /// <summary>The object has spawned, with its state in place. This comes first.</summary>
        void OnSpawn(NetworkIdentity identity);

        void OnAuthority(bool owned);

        void OnLocalPlayer(bool isLocalPlayer);

        /// <summary>This comes last, just before the view is destroyed.</summary>
        void OnDespawn(Departure why);
    }
}
