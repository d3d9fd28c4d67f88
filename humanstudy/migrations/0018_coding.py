import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0017_unit"),
        ("stimuli", "0010_item_kinds_lists_passages"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="categories",
            field=models.JSONField(
                blank=True, default=list, help_text="Their names, in order.", verbose_name="categories"
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="coding_guide",
            field=models.TextField(blank=True, max_length=50000, verbose_name="instructions for coders"),
        ),
        migrations.AddField(
            model_name="study",
            name="coding_rules",
            field=models.JSONField(blank=True, default=list, verbose_name="rules"),
        ),
        migrations.AddField(
            model_name="study",
            name="collected",
            field=models.CharField(
                blank=True, help_text="A digest of what its distinct answers rest on.", max_length=64
            ),
        ),
        migrations.AlterField(
            model_name="member",
            name="role",
            field=models.CharField(
                choices=[("owner", "owner"), ("analyst", "analyst"), ("finance", "finance"), ("coder", "coder")],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Coder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=150)),
                (
                    "share",
                    models.PositiveSmallIntegerField(
                        default=100,
                        help_text="The percentage of answers that they are given.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="coders", to="humanstudy.study"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DistinctAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                (
                    "key",
                    models.CharField(
                        help_text="A digest of item and text: its address, and its place in order.", max_length=20
                    ),
                ),
                (
                    "draw",
                    models.PositiveSmallIntegerField(
                        help_text="From 0 to 99. It is in every share above this percentage."
                    ),
                ),
                ("count", models.PositiveIntegerField(default=0, help_text="How often included participants gave it.")),
                ("rule", models.PositiveSmallIntegerField(help_text="The index of the rule that codes it.", null=True)),
                ("resolution", models.CharField(blank=True, help_text="It outranks coders and rules.", max_length=50)),
                ("resolved_by", models.CharField(blank=True, max_length=150)),
                ("resolved_at", models.DateTimeField(null=True)),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stimuli.item"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="distinct_answers",
                        to="humanstudy.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("category", models.CharField(max_length=50)),
                (
                    "way",
                    models.CharField(
                        choices=[
                            ("blind", "on the coding page, with an account that sees nothing else"),
                            ("page", "on the coding page, with an account that can open other pages"),
                            ("file", "imported from a file"),
                        ],
                        max_length=5,
                    ),
                ),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "coder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="humanstudy.coder"
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="humanstudy.distinctanswer",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="coder",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="coder_name_once"),
        ),
        migrations.AddConstraint(
            model_name="coder",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="coder_account_once"),
        ),
        migrations.AddConstraint(
            model_name="distinctanswer",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="distinct_answer_once"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("answer", "coder"), name="one_decision_per_coder"),
        ),
        migrations.AddIndex(
            model_name="distinctanswer",
            index=models.Index(fields=["rule", "study", "draw", "count"], name="distinct_answer_share"),
        ),
    ]
