using Kagami;
using Potions;

namespace KagamiGodot
{
    /// <summary>The subclass that docs/engines.md shows.</summary>
    public partial class PotionsManager : NetworkManager
    {
        protected override Schema CreateSchema() => GameSchema.Create();
    }
}
