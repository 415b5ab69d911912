#nullable enable
namespace Kagami
{
    /// <summary>Why an object left a client.</summary>
    public enum Departure
    {
        /// <summary>The client no longer sees it.</summary>
        LeftView = 1,
        Unspawned = 2,
        Destroyed = 3,

        /// <summary>The server has set the client not ready, as it does for a change of scene.</summary>
        NotReady = 4,
        Disconnected = 5,
    }
}
