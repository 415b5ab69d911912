#nullable enable
using UnityEngine;

namespace Kagami.Unity
{
    /// <summary>The server's axes are Unity's, so only the precision changes.</summary>
    public static class UnityConversions
    {
        public static Vector3 ToUnity(this Vec3 value) => new Vector3((float)value.X, (float)value.Y, (float)value.Z);

        public static Quaternion ToUnity(this Quat value) => new Quaternion((float)value.X, (float)value.Y, (float)value.Z, (float)value.W);

        public static Vec3 ToKagami(this Vector3 value) => new Vec3(value.x, value.y, value.z);

        public static Quat ToKagami(this Quaternion value) => new Quat(value.x, value.y, value.z, value.w);
    }
}
