#nullable enable
namespace Kagami
{
    /// <summary>The plane that a server's ground lies in.</summary>
    public enum GroundPlane
    {
        /// <summary>Up is +Y, and a yaw of 0 faces +Z.</summary>
        XZ,

        /// <summary>Up is +Z, and a yaw of 0 faces +X.</summary>
        XY,
    }
}
